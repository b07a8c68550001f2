"""Alert e-mails: the cards in a message, and where their links really lead."""
