#include "host/users.h"

#include <pwd.h>
#include <stdint.h>
#include <uthash.h>

#include "util/text.h"

struct user {
	uid_t uid;
	char *name;
	UT_hash_handle hh;
};

const char *user_name(uid_t uid)
{
	static struct user *users;
	struct user *user;

	HASH_FIND(hh, users, &uid, sizeof(uid), user);
	if (!user) {
		const struct passwd *entry = getpwuid(uid);

		user = xcalloc(1, sizeof(*user));
		user->uid = uid;
		user->name = entry ? xstrdup(entry->pw_name) : xasprintf("%u", uid);
		HASH_ADD(hh, users, uid, sizeof(uid), user);
	}
	return user->name;
}

bool user_find(const char *text, uid_t *uid)
{
	const struct passwd *entry = getpwnam(text);
	uint64_t number = entry ? entry->pw_uid : 0;

	if (!entry && (!text_to_u64(text, &number) || number >= UINT32_MAX))
		return false;
	*uid = (uid_t)number;
	return true;
}
