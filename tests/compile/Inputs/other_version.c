const void *gpubounds_attach(unsigned version) {
  (void)version;
  return 0;
}
