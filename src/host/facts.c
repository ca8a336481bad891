#include "host/facts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "counter/pmu.h"
#include "host/cgroup_tree.h"
#include "util/file.h"
#include "util/text.h"

#define ACPI_MAKER_OFFSET 10 /* of OEMID, in the header of a table */

#define READ_FACT(member, path) \
	file_read_text(facts->member, sizeof(facts->member), "%s" path, root)

static void read_cpuid_signature(char *signature)
{
#if defined(__x86_64__)
	unsigned words[4];

	__cpuid(0x40000000, words[3], words[0], words[1], words[2]);
	words[3] = 0;
	memcpy(signature, words, sizeof(words));
#else
	*signature = '\0';
#endif
}

static void read_hypervisor(struct facts *facts, const char *root)
{
	char clocks[256];

	if (!*root && facts->cpu.hypervisor)
		read_cpuid_signature(facts->hypervisor);
	if (*facts->hypervisor || READ_FACT(hypervisor, "/sys/hypervisor/type"))
		return;
	file_read_text(clocks, sizeof(clocks),
		       "%s/sys/devices/system/clocksource/clocksource0/available_clocksource",
		       root);
	text_copy(facts->hypervisor, sizeof(facts->hypervisor),
		  strstr(clocks, "hyperv")      ? "Microsoft Hv"
		  : strstr(clocks, "kvm-clock") ? "KVMKVMKVM"
						: "");
}

static void read_acpi_maker(struct facts *facts, const char *root)
{
	char header[ACPI_MAKER_OFFSET + sizeof(facts->acpi_maker)] = "";

	file_read_text(header, sizeof(header), "%s/sys/firmware/acpi/tables/FACP", root);
	text_copy(facts->acpi_maker, sizeof(facts->acpi_maker), header + ACPI_MAKER_OFFSET);
}

static void read_distribution(struct facts *facts, const char *root)
{
	char text[2048] = "\n";

	file_read_text(text + 1, sizeof(text) - 1, "%s/etc/os-release", root);
	const char *id = strstr(text, "\nID=");

	if (id) {
		id += strlen("\nID=") + (id[strlen("\nID=")] == '"');
		snprintf(facts->distribution, sizeof(facts->distribution), "%.*s",
			 (int)strcspn(id, "\"\n"), id);
	}
}

static long hard_limit(const char *limits, const char *name)
{
	const char *at = strstr(limits, name);

	if (!at)
		return UNKNOWN_NUMBER;
	at += strlen(name);
	at += strspn(at, " ");
	at += strcspn(at, " ");
	at += strspn(at, " ");
	return is_digit(*at) ? strtol(at, NULL, 10) : -1;
}

static void read_process(struct facts *facts, const char *root)
{
	char text[8192];

	file_read_text(text, sizeof(text), "%s/proc/self/status", root);
	const char *capabilities = find_key(text, "CapEff");
	const char *bounding_set = find_key(text, "CapBnd");
	const char *seccomp = find_key(text, "Seccomp");

	facts->capabilities_known = capabilities;
	facts->capabilities = capabilities ? strtoull(capabilities, NULL, 16) : 0;
	facts->bounding_set = bounding_set ? strtoull(bounding_set, NULL, 16) : 0;
	facts->seccomp = seccomp && *seccomp != '0';
	facts->user_namespace = file_read_text(text, sizeof(text), "%s/proc/self/uid_map", root) &&
				!strstr(text, "4294967295");
	file_read_text(text, sizeof(text), "%s/proc/self/limits", root);
	facts->open_files = hard_limit(text, "Max open files");
	facts->locked_bytes = hard_limit(text, "Max locked memory");
	file_read_text(text, sizeof(text), "%s/proc/self/cgroup", root);
	facts->kubernetes = strstr(text, "kubepods") || getenv("KUBERNETES_SERVICE_HOST") ||
			    file_exists("%s/var/run/secrets/kubernetes.io", root);
}

static long sysctl_number(const char *root, const char *name)
{
	long number = UNKNOWN_NUMBER;

	file_read_long(&number, "%s/proc/sys/kernel/%s", root, name);
	return number;
}

struct pmu_search {
	struct facts *facts;
	const char *root;
};

static void add_pmu(const char *name, void *context)
{
	const struct pmu_search *search = context;
	struct facts *facts = search->facts;
	struct pmu_fact fact = { .units = 1 };
	const char *number = strrchr(name, '_');

	fact.core = !strcmp(name, "cpu") ||
		    file_exists("%s" PMU_DIRECTORY "/%s/cpus", search->root, name);
	if (fact.core || !number || !is_digit(number[1]))
		number = name + strlen(name);
	snprintf(fact.name, sizeof(fact.name), "%.*s", (int)(number - name), name);
	if (facts->pmu_count && !strcmp(facts->pmus[facts->pmu_count - 1].name, fact.name))
		facts->pmus[facts->pmu_count - 1].units++;
	else if (facts->pmu_count < MAX_PMU_FACTS)
		facts->pmus[facts->pmu_count++] = fact;
}

void facts_read(struct facts *facts, const char *root)
{
	struct pmu_search search = { facts, root };
	struct cgroup_mount mount;

	cgroup_mount_find(&mount, root);
	*facts = (struct facts){
		.docker = file_exists("%s/.dockerenv", root),
		.podman = file_exists("%s/run/.containerenv", root),
		.paranoid = sysctl_number(root, "perf_event_paranoid"),
		.nmi_watchdog = sysctl_number(root, "nmi_watchdog"),
		.mlock_kb = sysctl_number(root, "perf_event_mlock_kb"),
		.max_sample_rate = sysctl_number(root, "perf_event_max_sample_rate"),
		.has_cgroups = mount.kind != CGROUP_NONE,
	};
	READ_FACT(release, "/proc/sys/kernel/osrelease");
	READ_FACT(kernel_version, "/proc/version");
	READ_FACT(dmi_vendor, "/sys/class/dmi/id/sys_vendor");
	READ_FACT(dmi_product, "/sys/class/dmi/id/product_name");
	READ_FACT(dmi_chassis_tag, "/sys/class/dmi/id/chassis_asset_tag");
	READ_FACT(dmi_firmware, "/sys/class/dmi/id/bios_vendor");
	READ_FACT(container_manager, "/run/systemd/container");
	if (!*facts->dmi_product)
		READ_FACT(dmi_product, "/sys/firmware/devicetree/base/model");
	const char *release = text_after(facts->kernel_version, "Linux version ");

	if (!*facts->release && release)
		snprintf(facts->release, sizeof(facts->release), "%.*s", (int)strcspn(release, " "),
			 release);
	cpu_model_read(&facts->cpu, root);
	read_hypervisor(facts, root);
	read_acpi_maker(facts, root);
	read_distribution(facts, root);
	read_process(facts, root);
	directory_each(add_pmu, &search, "%s" PMU_DIRECTORY, root);
}

bool facts_have_capability(const struct facts *facts, int capability)
{
	return !facts->user_namespace && facts->capabilities >> capability & 1;
}
