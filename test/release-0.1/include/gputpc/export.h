/* Marks what the shared library exports. */
#ifndef GPUTPC_EXPORT_H
#define GPUTPC_EXPORT_H

#define GPUTPC_API __attribute__((visibility("default")))

#endif
