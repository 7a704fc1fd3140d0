# The stigmo command.
