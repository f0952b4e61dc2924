void launch(void);

// Without a GPU the launch fails, which only a checked program reports.
int main(void) { launch(); }
