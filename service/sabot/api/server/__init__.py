"""The HTTP server in front of Flask. An event loop holds every connection, and a bounded pool of threads runs Flask.

connections.py --> gateway.py --------> scheduler.py ------> Flask
limits on sockets  reads whole bodies,  decides whose turn
                   writes replies       it is, or refuses
"""
