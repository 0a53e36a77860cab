"""The one account of how a table is read: its time, its sequences and its columns' roles."""
