/*
 * Loads libpfm4 when the first of its event names is met. Its tables need 44,000 relocations, which
 * would otherwise double the time that every command takes to start. libptop links it as usual.
 */
#include <dlfcn.h>
#include <perfmon/pfmlib.h>

static void *library;

#define LOADED(name) ((__typeof__(name) *)dlsym(library, #name))

/* The others are called only after this one has succeeded. */
pfm_err_t pfm_initialize(void)
{
	library = dlopen("libpfm.so.4", RTLD_LAZY | RTLD_LOCAL);
	return library ? LOADED(pfm_initialize)() : PFM_ERR_NOTSUPP;
}

const char *pfm_strerror(int code)
{
	return LOADED(pfm_strerror)(code);
}

int pfm_get_event_next(int idx)
{
	return LOADED(pfm_get_event_next)(idx);
}

pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *output)
{
	return LOADED(pfm_get_pmu_info)(pmu, output);
}

pfm_err_t pfm_get_event_info(int idx, pfm_os_t os, pfm_event_info_t *output)
{
	return LOADED(pfm_get_event_info)(idx, os, output);
}

pfm_err_t pfm_get_event_attr_info(int eidx, int aidx, pfm_os_t os, pfm_event_attr_info_t *output)
{
	return LOADED(pfm_get_event_attr_info)(eidx, aidx, os, output);
}

pfm_err_t pfm_get_os_event_encoding(const char *str, int dfl_plm, pfm_os_t os, void *args)
{
	return LOADED(pfm_get_os_event_encoding)(str, dfl_plm, os, args);
}
