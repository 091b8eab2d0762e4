#include "subject/reference.h"

const pipespec_subject* pipespec_get_subject() { return &pipespec::subject::reference_subject(); }
