"""What people say to a Telegram bot: presses of an alert's buttons, commands, and links to an account."""
