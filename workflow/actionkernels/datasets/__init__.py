"""Downloads, archives, folders, sheets and the demo -> one table of clips, and folds."""
