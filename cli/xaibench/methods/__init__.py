"""How the runner calls a method: the model that counts its rows, and adapters for other projects' tools."""
