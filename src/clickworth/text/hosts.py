"""What an address says of its host, without looking anything up."""

from ipaddress import ip_address
from urllib.parse import SplitResult


def is_web_address(parts: SplitResult) -> bool:
    """Whether it is http or https, with a host, and with no port that cannot be one."""
    try:
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def is_loopback(host: str) -> bool:
    """Tell whether a name or an address stands for this machine."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
