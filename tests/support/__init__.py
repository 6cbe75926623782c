"""What the tests stand on: real servers, a client, and ways to write and forge logs."""
