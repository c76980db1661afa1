suites += {'properties': files('properties.c')}
