# A disk that can lose power: an ext4 image on a loop mount. Load it after `support`.

# mount_ext4_disk DIRECTORY: or a skipped test.
mount_ext4_disk() {
  truncate -s 128M "$1.img"
  mkdir "$1"
  { mkfs.ext4 -q "$1.img" && mount -o loop "$1.img" "$1"; } 2>/dev/null || skip "cannot mount an ext4 image"
  mount_points+=("$PWD/$1")
}

# cut_power DIRECTORY: what is not synced never reaches the disk. It is EXT4_IOC_SHUTDOWN with NOLOGFLUSH.
cut_power() {
  /usr/bin/python3 -c 'import fcntl, os, sys; fcntl.ioctl(os.open(sys.argv[1], os.O_RDONLY), 0x8004587D, b"\2\0\0\0")' "$1"
}

# restore_power DIRECTORY: once its users are killed.
restore_power() {
  wait_until umount "$1"
  mount -o loop "$1.img" "$1"
}
