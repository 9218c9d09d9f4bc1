/* usage: run_command_c WORKSPACE COMMAND. Prints the result in JSON. */

#include <bailiff/bailiff.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `start`, and then `text` as the last string of an object. A real host would
 * use its JSON library. */
static char* json_ending_with(const char* start, const char* text) {
  char* json = malloc(strlen(start) + 6 * strlen(text) + 4);
  char* end;
  if (json == NULL) abort();
  end = json + sprintf(json, "%s\"", start);
  for (; *text != '\0'; ++text) {
    const unsigned char byte = *text;
    end += byte < ' ' || byte == '"' || byte == '\\'
               ? sprintf(end, "\\u%04x", byte)
               : sprintf(end, "%c", byte);
  }
  strcpy(end, "\"}");
  return json;
}

int main(int argc, char** argv) {
  bailiff_service* service;
  char *options, *request, *reply;
  int status;
  if (argc != 3) return 2;
  options = json_ending_with("{\"policy\":\"builtin:read-only\",\"workspace\":",
                             argv[1]);
  request = json_ending_with("{\"command\":", argv[2]);

  status = bailiff_open(options, NULL, NULL, NULL, &service, &reply);
  if (status == 0) status = bailiff_call(service, NULL, "Run", request, &reply);
  puts(reply != NULL ? reply : "out of memory");

  bailiff_free(reply);
  bailiff_close(service);
  free(request);
  free(options);
  return status;
}
