#ifndef BAILIFF_BAILIFF_H_
#define BAILIFF_BAILIFF_H_

/* Bailiff's C ABI: the service of proto/bailiff/v1/service.proto, inside this
 * process.
 *
 *   bailiff_service* service;
 *   char* reply;
 *   bailiff_open("{\"workspace\":\"/src/app\"}", NULL, NULL, NULL, &service,
 *                &reply);
 *   bailiff_call(service, NULL, "Run", "{\"command\":\"git log -3\"}", &reply);
 *
 * Text is UTF-8. Every function may be called from any thread, and from a
 * callback, except for bailiff_close.
 *
 * A status is 0, or a canonical code as in gRPC, such as 3 (INVALID_ARGUMENT).
 * A refused or killed command is a result, and its status is 0. Whatever a
 * function stores through a `char**` is the caller's, for bailiff_free. */

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bailiff_service bailiff_service;

/* Callbacks run on Bailiff's threads, several at once when calls overlap. A
 * message lasts until its callback returns, and is followed by a NUL. */

/* Gets the notifications of the service BailiffClient, such as "OnOutput". A
 * command waits while its output's callback is behind. */
typedef void (*bailiff_on_notice)(void* context, const char* method,
                                  const char* message, size_t size);

enum { BAILIFF_APPROVED = 1, BAILIFF_REMEMBER = 2 };

/* Gets an ApprovalQuestion, and sets those bits in `*answer`, which starts as
 * 0: declined. If the answer is no longer wanted, the notice "Cancel" names
 * `id`, perhaps just before this is called, and this should then return. */
typedef void (*bailiff_on_approval)(void* context, const char* id,
                                    const char* question, size_t size,
                                    int* answer);

/* Gets a CredentialQuestion. It copies the secret to `secret`, which has room
 * for `capacity` bytes, and sets `*secret_size`, which starts as 0: there is
 * none. "Cancel" may name `id`, as for an approval. */
typedef void (*bailiff_on_credential)(void* context, const char* id,
                                      const char* question, size_t size,
                                      char* secret, size_t capacity,
                                      size_t* secret_size);

/* Such as "0.1.0". Not to be freed. */
const char* bailiff_version(void);

/* `options` is an OpenOptions in JSON, or NULL for the defaults. Either
 * callback may be NULL; without `on_approval`, ASK is a refusal. On failure
 * `*service` is NULL and `*error`, unless that is NULL, a CallError in JSON. */
int bailiff_open(const char* options, bailiff_on_notice on_notice,
                 bailiff_on_approval on_approval, void* context,
                 bailiff_service** service, char** error);

/* For credentials that have `from_callback`. It gets bailiff_open's context. */
void bailiff_set_on_credential(bailiff_service* service,
                               bailiff_on_credential on_credential);

/* Calls a method and waits for it. `request` and `*reply` are JSON, as the
 * params and the result or error of `bailiff serve`. `id` is what notices and
 * bailiff_cancel know the call by. `id`, `request` and `reply` may be NULL. */
int bailiff_call(bailiff_service* service, const char* id, const char* method,
                 const char* request, char** reply);

/* The same with a serialised Frame in each direction, without its length. */
int bailiff_call_frame(bailiff_service* service, const void* frame, size_t size,
                       char** reply, size_t* reply_size);

/* Cancels the calls under way that have this id, and returns how many there
 * were. Each is still answered. */
int bailiff_cancel(bailiff_service* service, const char* id);

/* Cancels the calls under way and stops the attached jobs. Returns once they
 * and every callback have ended. Nothing but a callback may begin a call after
 * this has begun. NULL is harmless. */
void bailiff_close(bailiff_service* service);

void bailiff_free(char* reply);

#ifdef __cplusplus
}
#endif

#endif /* BAILIFF_BAILIFF_H_ */
