/* The remedies come from vendors' documents and public reports. */
#include "doctor/platform.h"

#include <string.h>

#include "util/text.h"

#define AZURE_CHASSIS_TAG "7783-7084-3265-9085-8269-3286-77"

enum {
	WSL2,
	WSL2_ARM,
	HYPER_V,
	KVM,
	PROXMOX,
	FIRECRACKER,
	MICROVM,
	VMWARE,
	VIRTUALBOX,
	APPLE,
	AWS,
	GCP,
	AZURE,
	XEN,
	GVISOR,
	OTHER_VM,
	BARE_METAL,
	UNKNOWN
};

static const struct platform platforms[] = {
	[WSL2] = { "wsl2", "WSL2",
		   "Set hardwarePerformanceCounters=true under [wsl2] in %UserProfile%\\.wslconfig, then run this "
		   "in Windows. The key is already on by default on x64, so updating may be all it takes. It does "
		   "nothing on Arm64 or in safe mode, and the host must offer a PMU: users report none on Windows 10 "
		   "and on some newer CPUs.",
		   "wsl --update; wsl --shutdown", true },
	[WSL2_ARM] = { "wsl2", "WSL2",
		       "There is no fix: hardwarePerformanceCounters in .wslconfig does nothing on Arm64.",
		       NULL, true },
	[HYPER_V] = { "hyperv", "Hyper-V",
		      "With the VM off, run this on the host (Intel hosts only):",
		      "Set-VMProcessor NAME -Perfmon @(\"pmu\")", true },
	/* A guest cannot see what manages it, so there is no command that is sure to fit. */
	[KVM] = { "kvm", "KVM or QEMU",
		  "Whoever runs the host can give this guest the host's CPU: -cpu host for QEMU, CPU mode "
		  "host-passthrough for libvirt, or CPU type host for Proxmox. Since 2023 KVM offers no counters on "
		  "hybrid hosts.",
		  NULL, true },
	[PROXMOX] = { "kvm", "Proxmox",
		      "Run this on the host, and then stop and start the guest. Since 2023 KVM offers no counters on "
		      "hybrid hosts.",
		      "qm set VMID --cpu host", true },
	[FIRECRACKER] = { "kvm", "Firecracker",
			  "There is no known fix: Firecracker has no setting for counters.", NULL,
			  true },
	[MICROVM] = { "kvm", "a KVM microVM",
		      "Only whoever runs the host can change that. Firecracker has no setting for counters, and QEMU "
		      "needs -cpu host.",
		      NULL, true },
	[VMWARE] = { "vmware", "VMware", "With the VM off, add this line to its .vmx file:",
		     "vpmc.enable = \"TRUE\"", true },
	[VIRTUALBOX] = { "virtualbox", "VirtualBox",
			 "There is no known fix: VirtualBox has no setting for counters.", NULL,
			 true },
	[APPLE] = { "apple", "Apple Virtualization",
		    "There is no known fix: Apple Virtualization has no setting for counters.",
		    NULL, true },
	[AWS] = { "aws", "Amazon EC2",
		  "Choose another instance type. Metal and whole-socket sizes have all events; smaller sizes have "
		  "the basic ones on 6g, and on generation 7 or later.",
		  NULL, true },
	[GCP] = { "gcp", "Google Compute Engine",
		  "Create the instance with this flag, on a machine type that has a PMU. Use enhanced in place of "
		  "standard for last-level cache events.",
		  "--performance-monitoring-unit=standard", true },
	[AZURE] = { "azure", "Azure", "There is no known fix: Azure has no setting for counters.",
		    NULL, true },
	[XEN] = { "xen", "Xen",
		  "Whoever runs the host can add this to Xen's boot options:", "vpmu=on", true },
	[GVISOR] = { "gvisor", "gVisor",
		     "There is no fix: gVisor has no perf events. Use another container runtime.",
		     NULL, true },
	[OTHER_VM] = { "vm", "a virtual machine",
		       "Ask whoever runs the hypervisor to give this guest a virtual PMU.", NULL,
		       true },
	[BARE_METAL] = { "bare_metal", "bare metal",
			 "The kernel found no PMU that it can drive. Its log says why; a newer kernel or a firmware "
			 "setting may help.",
			 "sudo dmesg | grep -iE 'performance events|perfevents|pmu'", false },
	[UNKNOWN] = { "unknown", "an unknown platform",
		      "No fix is known for this platform. The kernel's log says why it has no PMU:",
		      "sudo dmesg | grep -iE 'performance events|perfevents|pmu'", false },
};

struct sign {
	const char *text;
	int platform;
};

static int find_sign(const struct sign *signs, const char *first, const char *second)
{
	for (; signs->text; signs++)
		if (text_icontains(first, signs->text) || text_icontains(second, signs->text))
			break;
	return signs->platform;
}

static int recognise_kvm(const struct facts *facts)
{
	if (!strcmp(facts->acpi_maker, "FIRECK"))
		return FIRECRACKER;
	if (text_icontains(facts->dmi_firmware, "Proxmox"))
		return PROXMOX;
	/* A microVM boots with no firmware, so nothing describes the machine. */
	return *facts->dmi_vendor || *facts->dmi_product ? KVM : MICROVM;
}

static int recognise(const struct facts *facts)
{
	static const struct sign dmi_signs[] = {
		{ "Amazon EC2", AWS },
		{ "Google Compute Engine", GCP },
		{ "innotek", VIRTUALBOX },
		{ "VirtualBox", VIRTUALBOX },
		{ "Apple Virtualization", APPLE },
		{ "VMware", VMWARE },
		{ "QEMU", KVM },
		{ "KVM", KVM },
		{ "dummy-virt", KVM },
		{ "Xen", XEN },
		{ NULL, UNKNOWN },
	};
	static const struct sign signatures[] = {
		{ "KVM", KVM },       { "TCG", KVM },         { "Microsoft Hv", HYPER_V },
		{ "VMware", VMWARE }, { "VBox", VIRTUALBOX }, { "Xen", XEN },
		{ NULL, UNKNOWN },
	};

	if (text_icontains(facts->release, "microsoft") || text_icontains(facts->release, "wsl"))
		return text_after(facts->cpu.id, "Arm") ? WSL2_ARM : WSL2;
	if (!strcmp(facts->dmi_chassis_tag, AZURE_CHASSIS_TAG))
		return AZURE;
	/* DMI comes first: clouds run on KVM, and QEMU can pose as Hyper-V. */
	int platform = find_sign(dmi_signs, facts->dmi_vendor, facts->dmi_product);

	if (platform == UNKNOWN)
		platform = find_sign(signatures, facts->hypervisor, "");
	if (platform != UNKNOWN)
		return platform == KVM ? recognise_kvm(facts) : platform;
	if (text_icontains(facts->dmi_vendor, "Microsoft") &&
	    text_icontains(facts->dmi_product, "Virtual Machine"))
		return HYPER_V;
	if (facts->cpu.hypervisor || *facts->hypervisor)
		return OTHER_VM;
	return facts->cpu.is_x86 || *facts->dmi_vendor || *facts->dmi_product ? BARE_METAL
									      : UNKNOWN;
}

const struct platform *platform_of(const struct facts *facts, bool gvisor)
{
	return &platforms[gvisor ? GVISOR : recognise(facts)];
}

const struct platform *container_of(const struct facts *facts)
{
	static const struct platform kubernetes = {
		"kubernetes", "Kubernetes", "Give the container the PERFMON capability:",
		"securityContext: {capabilities: {add: [PERFMON]}}"
	};
	static const struct platform podman = {
		"podman", "Podman",
		"Start the container with this flag. Before late 2025, Podman needs SYS_ADMIN as well.",
		"--cap-add PERFMON"
	};
	static const struct platform docker = {
		"docker", "Docker",
		"Start the container with this flag. Before late 2022, Docker needs SYS_ADMIN or a custom seccomp profile.",
		"--cap-add PERFMON"
	};
	static const struct platform other = {
		"other", "a container",
		"Give the container CAP_PERFMON, and allow perf_event_open in its seccomp profile."
	};

	if (facts->kubernetes)
		return &kubernetes;
	if (facts->podman || facts->docker)
		return facts->podman ? &podman : &docker;
	return *facts->container_manager && strcmp(facts->container_manager, "wsl") != 0 ? &other
											 : NULL;
}
