package stack

import "os"

// dirVariable turns on the tests that are too slow for a plain `make test`, which ask servers.URL for "STACK_DIR".
const dirVariable = "SKYLEDGER_TEST_STACK_DIR"

// Variable returns the name of the environment variable that points tests at the server.
func (n Name) Variable() string {
	return "SKYLEDGER_TEST_" + string(n)
}

// External reports whether the server's variable points tests at one that this stack did not start.
func (s Stack) External(name Name) bool {
	given := os.Getenv(name.Variable())
	if given == "" {
		return false
	}
	server, err := s.load(name)
	return err != nil || given != server.kind.url(server)
}

// TestEnv returns the variables, each NAME=VALUE, that point tests at the stack.
func (s Stack) TestEnv() ([]string, error) {
	env, err := s.collect(func(server *server) []string {
		env := []string{server.name.Variable() + "=" + server.kind.url(server)}
		if server.kind.testEnv != nil {
			env = append(env, server.kind.testEnv(server)...)
		}
		return env
	})
	return append(env, dirVariable+"="+s.Dir), err
}

// ProductEnv returns the variables, each NAME=VALUE, that run Skyledger on the stack.
func (s Stack) ProductEnv() ([]string, error) {
	return s.collect(func(server *server) []string {
		if server.kind.productEnv == nil {
			return nil
		}
		return server.kind.productEnv(server)
	})
}

// collect leaves out external servers, so that the user's own variables stay in force.
func (s Stack) collect(variables func(*server) []string) ([]string, error) {
	servers, err := s.servers()
	var env []string
	for _, server := range servers {
		if !s.External(server.name) {
			env = append(env, variables(server)...)
		}
	}
	return env, err
}
