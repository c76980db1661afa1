// The engine's own copy of libstdc++ sets memory aside for exceptions, and would leave it behind each time that a host
// unloads an FMU. This is __gnu_cxx::__freeres(); being hidden, it is never the host's.
__attribute__((weak, visibility("hidden"))) void free_reserve(void) __asm__("_ZN9__gnu_cxx9__freeresEv");

__attribute__((destructor)) static void unload(void) {
    if (free_reserve) free_reserve();
}
