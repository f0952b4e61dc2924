const void *gpubounds_attach(unsigned version) { return 0; }
