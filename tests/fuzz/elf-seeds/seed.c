/* A small library with one of each kind of function that the profiler names. */
int imported(int value);
int plain(int value);
int alias(int value) __attribute__((alias("plain")));
int in_cpp(int value) __asm__("_ZN5space3BoxIiE4openERKi");
int in_rust(int value) __asm__("_RNvNtCs1234_5crate6module8function");

__asm__(".text\n.globl without_size\nwithout_size: nop");

__attribute__((noinline)) static int local(int value)
{
	return imported(value) + 1;
}

__attribute__((always_inline)) static inline int inlined_twice(int value)
{
	return 7 * local(value);
}

__attribute__((always_inline)) static inline int inlined(int value)
{
	return inlined_twice(value) + inlined_twice(value + 1);
}

int plain(int value)
{
	return 2 * inlined(value);
}

int in_cpp(int value)
{
	return 3 * local(value);
}

int in_rust(int value)
{
	return 4 * local(value);
}

/* gcc describes this frame by DWARF expressions. */
int realigned(int value);
int realigned(int value)
{
	_Alignas(64) volatile char aligned[64];
	volatile char *room = __builtin_alloca((unsigned)value);

	*room = *aligned = 0;
	return local(*room + *aligned) + 5;
}
