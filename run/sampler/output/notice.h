/* Messages to the user from inside the program. Safe in a signal handler.
 *
 * Any thread may post one; a thread of the program delivers it, since the writing thread has no
 * stderr. Nothing is written unless descriptor 2 is still the file that krun had, nor if
 * another process of the job has said the same. */
#pragma once

#include "sampler/system/line.h"

/* Each distinct text is said once in a process, and only the first few. The text is copied. */
void notice_post(const char *text);

/* Cheap when there is nothing to say. Never waits. The caller has blocked every signal. */
void notice_deliver(void);

/* Writes "krun: " and the pieces, up to a NULL, as one line at once. Safe after vfork. */
void notice_say(const char *const *pieces);

void notice_after_fork(void);

/* A few words for a negative errno. */
void notice_add_error(struct line *line, long error);
