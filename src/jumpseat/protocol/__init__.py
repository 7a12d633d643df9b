"""What a device and its fleet say to each other, and the files that one writes for the other."""
