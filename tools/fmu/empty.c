// For the shared objects that meson.build wants only for their names, or for the names that they ask for.
typedef int nothing;
