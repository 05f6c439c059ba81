"""Reading the pages to advertise: their addresses, brands and offers."""
