// Student's t distribution.
#ifndef SINEW_STUDY_FIT_STUDENT_H
#define SINEW_STUDY_FIT_STUDENT_H

#include <stddef.h>

// How many standard errors a 95% interval reaches to each side. With no degrees of freedom it is the normal one's.
double sinew_interval_factor(size_t freedom);

#endif
