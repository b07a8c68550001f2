"""Doorstep as a paid service: plans, Stripe, Google sign-in, the operator's bot and a contact form."""
