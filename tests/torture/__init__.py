"""Tests that try hard to break klog's promises. scripts/torture runs them."""
