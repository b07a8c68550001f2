"""Portals' hosts, mapped to local servers at the transport. Every other host is refused."""

import socket

from yarl import URL

from doorstep.net import Refused, Transport

# What the address guard is told that a mapped host resolves to. Nothing ever connects to it.
SEEMS_PUBLIC = "1.2.3.4"


def local_transport(hosts, tls=None):
    """`local_transport({"www.pararius.com": server.url})`, for `open_client(home, transport=...)`.

    The server sees the portal's Host header, and an https URL arrives as plain HTTP unless the server has
    TLS; then it needs a certificate for the portal's name that `tls` trusts. 127.0.0.1 is left to the
    address guard, so a local server that the client trusts stays within reach.
    """

    async def resolve(host, port):
        if host not in hosts:
            raise socket.gaierror(socket.EAI_NONAME, "not mapped")
        return [SEEMS_PUBLIC]

    async def reroute(request, send):
        asked = request.url
        if asked.host in hosts:
            local = URL(hosts[asked.host])
            request.headers["X-Forwarded-Proto"] = asked.scheme
            request.server_hostname = asked.host if local.scheme == "https" else None
            request.url = URL(f"{local.origin()}{asked.raw_path_qs}", encoded=True)
        elif asked.host != "127.0.0.1":
            raise Refused(f"{asked.host} is not mapped to a local server.")
        return await send(request)

    return Transport(resolve=resolve, tls=tls, middlewares=(reroute,))
