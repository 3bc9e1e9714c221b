"""What real processes run on: disks that can lose power, and networks that can be cut."""
