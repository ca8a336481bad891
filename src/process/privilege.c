#include "process/privilege.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "process/signals.h"
#include "util/alloc.h"
#include "util/text.h"

#define NOBODY 65534
#define BIT(capability) (UINT64_C(1) << (capability))
#define LONGEST_NAME 64
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-._@"

struct capabilities {
	uint64_t effective, permitted, inheritable;
};

static bool get_capabilities(struct capabilities *held, struct error *error)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct words[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SYS_capget, &header, words))
		return fail(error, "cannot read ptop's capabilities: %s (allow capget)",
			    strerror(errno));
	held->effective = (uint64_t)words[1].effective << 32 | words[0].effective;
	held->permitted = (uint64_t)words[1].permitted << 32 | words[0].permitted;
	held->inheritable = (uint64_t)words[1].inheritable << 32 | words[0].inheritable;
	return true;
}

static bool set_capabilities(struct capabilities wanted, struct error *error)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct words[_LINUX_CAPABILITY_U32S_3];

	for (size_t i = 0; i < ARRAY_LEN(words); i++) {
		words[i].effective = (uint32_t)(wanted.effective >> 32 * i);
		words[i].permitted = (uint32_t)(wanted.permitted >> 32 * i);
		words[i].inheritable = (uint32_t)(wanted.inheritable >> 32 * i);
	}
	return !syscall(SYS_capset, &header, words) ||
	       fail(error, "cannot drop capabilities: %s (allow capset)", strerror(errno));
}

static uint64_t capabilities_for(unsigned needs)
{
	uint64_t set = 0;

	/* Paths under /proc/PID, such as a container's root, take CAP_SYS_PTRACE. */
	if (!geteuid())
		set |= BIT(CAP_DAC_OVERRIDE) | BIT(CAP_DAC_READ_SEARCH) | BIT(CAP_SYS_PTRACE);
	/* Linux before 5.8, and Debian's at paranoid level 3, want CAP_SYS_ADMIN for counters. */
	if (needs & NEEDS_COUNTERS)
		set |= BIT(CAP_PERFMON) | BIT(CAP_SYS_ADMIN) | BIT(CAP_SYS_PTRACE) |
		       BIT(CAP_DAC_READ_SEARCH) | BIT(CAP_IPC_LOCK);
	if (needs & NEEDS_BPF)
		set |= BIT(CAP_BPF);
	if (needs & NEEDS_SYMBOLS)
		set |= BIT(CAP_SYSLOG) | BIT(CAP_CHECKPOINT_RESTORE) | BIT(CAP_DAC_READ_SEARCH);
	if (needs & NEEDS_SERVER)
		set |= BIT(CAP_NET_BIND_SERVICE) | BIT(CAP_SETUID) | BIT(CAP_SETGID);
	if (needs & NEEDS_OTHER_USER && !geteuid())
		set |= BIT(CAP_SETUID) | BIT(CAP_SETGID);
	if (needs & NEEDS_COMMAND)
		set |= BIT(CAP_KILL);
	if (needs & NEEDS_SCHEDULING)
		set |= BIT(CAP_SYS_NICE);
	/* Only the interactive screen saves files in that way. */
	if (needs & NEEDS_SAVING && !geteuid() && isatty(STDOUT_FILENO))
		set |= BIT(CAP_CHOWN);
	return set;
}

/* Returns the capabilities that must stay in the permitted set for a command's sake. */
static uint64_t passed_on_by_exec(const struct capabilities *held)
{
	uint64_t ambient = 0;

	/*
	 * An exec gives root all its capabilities back. The kernel would take that for a gain of
	 * privilege, and close the command's counters.
	 */
	if (!geteuid())
		return held->permitted;
	for (unsigned long number = 0; number < 64; number++)
		if (held->inheritable & BIT(number) &&
		    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_IS_SET, number, 0, 0) > 0)
			ambient |= BIT(number);
	return ambient;
}

bool privilege_check_ids(struct error *error)
{
	return (getuid() == geteuid() && getgid() == getegid()) ||
	       fail(error, "refusing to run set-user-id or set-group-id (undo that with `chmod "
			   "ug-s`, and use `setcap cap_perfmon,cap_bpf=ep` instead)");
}

bool privilege_keep(unsigned needs, struct error *error)
{
	uint64_t needed = capabilities_for(needs);
	struct capabilities held;

	if (!get_capabilities(&held, error))
		return false;
	if (!(held.permitted & ~needed))
		return true;
	held.permitted &= needed | (needs & NEEDS_COMMAND ? passed_on_by_exec(&held) : 0);
	held.effective &= needed;
	return set_capabilities(held, error);
}

bool privilege_forgo_symbols(struct error *error)
{
	uint64_t unneeded = capabilities_for(NEEDS_SYMBOLS) & ~capabilities_for(NEEDS_COUNTERS);
	struct capabilities held;

	if (!get_capabilities(&held, error))
		return false;
	if (!(held.effective & unneeded))
		return true;
	/* If more is permitted than is in effect, that is for a command's sake. */
	if (held.permitted == held.effective)
		held.permitted &= ~unneeded;
	held.effective &= ~unneeded;
	return set_capabilities(held, error);
}

struct parser_call {
	void (*parse)(void *);
	void *argument;
	struct error *error;
	bool made;
};

static void *run_parser(void *context)
{
	struct parser_call *call = context;

	call->made = privilege_keep(NEEDS_SYMBOLS, call->error);
	if (call->made)
		call->parse(call->argument);
	return NULL;
}

bool privilege_call_parser(void (*parse)(void *), void *argument, struct error *error)
{
	struct parser_call call = { .parse = parse, .argument = argument, .error = error };
	struct capabilities held;
	pthread_t thread;

	if (!get_capabilities(&held, error))
		return false;
	if (!(held.permitted & ~capabilities_for(NEEDS_SYMBOLS))) {
		parse(argument);
		return true;
	}
	int cause = start_thread(&thread, run_parser, &call);

	if (cause)
		return fail(error, "cannot start a thread to read symbols: %s", strerror(cause));
	pthread_join(thread, NULL);
	return call.made;
}

struct user_call {
	uid_t user;
	gid_t group;
	void (*work)(void *);
	void *argument;
	struct error *error;
	bool made;
};

/* These calls change only this thread. libc's setgroups would change them all. */
static bool take_file_ids(const struct user_call *call)
{
	struct capabilities held;

	if (!get_capabilities(&held, call->error))
		return false;
	held.effective |= held.permitted & (BIT(CAP_SETUID) | BIT(CAP_SETGID));
	if (!geteuid() && set_capabilities(held, call->error)) {
		syscall(SYS_setgroups, 1, &call->group);
		setfsgid(call->group);
		setfsuid(call->user);
	}
	/* It reports no failure, but a second call gives the id that is in force. */
	return (uid_t)setfsuid((uid_t)-1) == call->user ||
	       fail(call->error, "it belongs to another user");
}

static void *run_as_user(void *context)
{
	struct user_call *call = context;

	call->made = (call->user == geteuid() || take_file_ids(call)) &&
		     set_capabilities((struct capabilities){ 0 }, call->error);
	if (call->made)
		call->work(call->argument);
	return NULL;
}

bool privilege_call_as(uid_t user, gid_t group, void (*work)(void *), void *argument,
		       struct error *error)
{
	struct user_call call = { user, group, work, argument, error };
	pthread_t thread;

	if (user == geteuid() && (!user || !getauxval(AT_SECURE))) {
		work(argument);
		return true;
	}
	alloc_share_one_heap();
	int cause = start_thread(&thread, run_as_user, &call);

	if (cause)
		return fail(error, "cannot start a thread: %s", strerror(cause));
	pthread_join(thread, NULL);
	return call.made;
}

bool privilege_drop_all(struct error *error)
{
	if (!geteuid() && (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY))) {
		/* A container's root may lack CAP_SETUID, or have no other user to become. */
		if (errno != EPERM && errno != EINVAL)
			return fail(error, "cannot become the user nobody: %s", strerror(errno));
		fprintf(stderr,
			"ptop: cannot become the user nobody: %s; going on as root, without "
			"capabilities\n",
			strerror(errno));
	}
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return fail(error, "cannot set no_new_privs: %s", strerror(errno));
	return set_capabilities((struct capabilities){ 0 }, error);
}

bool privilege_drop_for_program(void)
{
	struct error ignored;

	/* Other users keep the right to run set-user-id programs, as sendmail needs. */
	return (geteuid() || !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) &&
	       set_capabilities((struct capabilities){ 0 }, &ignored);
}

/* These only choose among the system's own files. Others that libraries read may hold paths. */
static const char *const harmless[] = { "TERM=", "LANG=", "LC_ALL=", "LC_CTYPE=", "NO_COLOR=" };

static char **hidden;

static bool is_plain_name(const char *value)
{
	return value && *value != '.' && strlen(value) <= LONGEST_NAME &&
	       !value[strspn(value, NAME_CHARACTERS)];
}

void privilege_hide_environment(void)
{
	static char *kept[ARRAY_LEN(harmless) + 1];
	size_t count = 0;

	if (!getauxval(AT_SECURE))
		return;
	for (size_t i = 0; i < ARRAY_LEN(harmless); i++) {
		for (char **entry = environ; *entry; entry++) {
			if (is_plain_name(text_after(*entry, harmless[i]))) {
				kept[count++] = *entry;
				break;
			}
		}
	}
	hidden = environ;
	environ = kept;
}

char **privilege_whole_environment(void)
{
	return hidden ? hidden : environ;
}

void privilege_restore_environment(void)
{
	if (hidden)
		environ = hidden;
}
