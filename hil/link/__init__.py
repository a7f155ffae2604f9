"""The serial link: frames, the messages in them, the port, and a connection to one device."""
