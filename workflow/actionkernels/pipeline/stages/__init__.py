"""What each rule runs: read cached files, call the numerical code, write cached files."""
