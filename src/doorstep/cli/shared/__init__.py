"""What commands share: their output, their common options, and opening the installation."""
