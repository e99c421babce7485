/*
 * A client of `wavelift serve`, for POSIX. docs/serve.md describes the protocol.
 *
 *   cc client.c -o client
 *   ./client SHADER OUT.spv JSON wavelift serve
 *
 * It prints the shader's plan and its module's description, and writes the module.
 */
#define _POSIX_C_SOURCE 200809L

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROTOCOL_VERSION = 1 };
enum operation { COMPILE = 1, PLAN = 2 };
enum status { DONE, FAILED, NEEDS_MEMORY, BROKEN };

/* The words are little-endian, as the host is taken to be. */
struct header {
  uint32_t version, id, code, json_bytes, data_bytes;
};

struct server {
  pid_t pid;
  FILE *requests, *replies;
  uint32_t last_id;
};

struct reply {
  enum status status;
  char *json;
  char *data;
  size_t data_bytes;
};

static void fail(const char *why) {
  fprintf(stderr, "client: %s\n", why);
  exit(1);
}

static struct server start_server(char **command) {
  int to_server[2], from_server[2];
  if (pipe(to_server) != 0 || pipe(from_server) != 0) fail("can't make pipes");
  pid_t pid = fork();
  if (pid < 0) fail("can't fork");
  if (pid == 0) {
    dup2(to_server[0], STDIN_FILENO);
    dup2(from_server[1], STDOUT_FILENO);
    close(to_server[1]);
    close(from_server[0]);
    execvp(command[0], command);
    perror(command[0]);
    _exit(127);
  }
  close(to_server[0]);
  close(from_server[1]);
  return (struct server){pid, fdopen(to_server[1], "wb"), fdopen(from_server[0], "rb"), 0};
}

/* The server ends with its input. */
static void stop_server(struct server *server) {
  int status;
  fclose(server->requests);
  fclose(server->replies);
  if (waitpid(server->pid, &status, 0) < 0 || status != 0) fail("the server didn't end well");
}

/* Adds a zero, so that text is a C string. */
static char *read_exactly(FILE *from, size_t size) {
  char *bytes = calloc(size + 1, 1);
  if (!bytes || fread(bytes, 1, size, from) != size) fail("can't read");
  return bytes;
}

static struct reply ask(struct server *server, enum operation operation, const char *json, const char *data, size_t size) {
  struct header header = {PROTOCOL_VERSION, ++server->last_id, operation, (uint32_t)strlen(json), (uint32_t)size};
  fwrite(&header, sizeof header, 1, server->requests);
  fputs(json, server->requests);
  fwrite(data, 1, size, server->requests);
  if (fflush(server->requests) != 0 || fread(&header, sizeof header, 1, server->replies) != 1) fail("the server has gone");
  if (header.version != PROTOCOL_VERSION || header.id != server->last_id) fail("the server speaks another protocol");

  struct reply reply = {(enum status)header.code, read_exactly(server->replies, header.json_bytes), NULL, header.data_bytes};
  reply.data = read_exactly(server->replies, reply.data_bytes);
  /* An emulator answers NEEDS_MEMORY by asking again with the pages whose addresses are in the data. */
  if (reply.status != DONE) fail(reply.json);
  return reply;
}

static char *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END) != 0) fail("can't open the shader");
  *size = (size_t)ftell(file);
  rewind(file);
  char *bytes = read_exactly(file, *size);
  fclose(file);
  return bytes;
}

int main(int argc, char **argv) {
  if (argc < 5) fail("usage: client SHADER OUT.spv JSON SERVER_COMMAND...");
  signal(SIGPIPE, SIG_IGN);
  size_t size;
  char *code = read_file(argv[1], &size);

  struct server server = start_server(argv + 4);
  struct reply plan = ask(&server, PLAN, argv[3], code, size);
  struct reply module = ask(&server, COMPILE, argv[3], code, size);
  stop_server(&server);

  printf("%s\n%s\n", plan.json, module.json);
  FILE *out = fopen(argv[2], "wb");
  if (!out || fwrite(module.data, 1, module.data_bytes, out) != module.data_bytes || fclose(out) != 0) {
    fail("can't write the module");
  }
  free(code);
  free(plan.json);
  free(plan.data);
  free(module.json);
  free(module.data);
  return 0;
}
