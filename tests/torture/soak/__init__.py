"""Long work at a low rate, under which memory and descriptors must stay flat."""
