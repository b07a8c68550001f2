"""Alert e-mails from an IMAP folder, which is only ever read."""
