// A wrong token leaves the address bar and the history too.
history.replaceState(null, "", "/");
