/* With file capabilities, ptop has more rights than whoever set its environment. */
#pragma once

/* Call first. If ptop has gained rights, hides all variables but plain names of terminal and
 * locale. */
void privilege_hide_environment(void);

/* For a child that is about to exec, and so to lose those rights. */
void privilege_restore_environment(void);
