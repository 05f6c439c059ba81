"""The OpenRTB protocol: requests in, responses out."""
