"""Certificates from an authority that only the test trusts."""

import ssl

import trustme


def certified(host):
    """The authority, and the context of a server that has its certificate for `host`."""
    authority, serving = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(host).configure_cert(serving)
    return authority, serving
