package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"

	"github.com/skyledger/skyledger/test/rig"
)

// Mosquitto is a broker of one test's own, since DJI's topics leave no room for a prefix.
type Mosquitto struct {
	*rig.Process
	Addr, TLSAddr string
	CA            string // the file of its certificate

	tools, dir string
}

// StartMosquitto runs Debian's broker from a tools folder. Unless it has an ACL, it lets anyone do anything.
// With one, each of the users has their name as their password.
func StartMosquitto(ctx context.Context, tools, dir, acl string, users ...string) (*Mosquitto, error) {
	m := &Mosquitto{tools: filepath.Join(tools, "mosquitto"), dir: dir, CA: filepath.Join(dir, "ca.pem")}
	certificate, key, errKey := SelfSigned()
	self, errUser := user.Current()
	var errAddr, errTLS error
	m.Addr, errAddr = rig.FreeAddr()
	m.TLSAddr, errTLS = rig.FreeAddr()
	if err := errors.Join(errKey, errUser, errAddr, errTLS); err != nil {
		return nil, err
	}
	port := func(addr string) string { return addr[len(loopback)+1:] }
	config := fmt.Sprintf("user %s\nallow_anonymous %t\nmax_queued_messages 1000000\nlog_type error\n", self.Username, acl == "")
	if acl != "" {
		config += "acl_file acl\npassword_file passwords\n"
	}
	config += fmt.Sprintf("listener %s %s\nlistener %s %[2]s\ncertfile ca.pem\nkeyfile key.pem\n", port(m.Addr), loopback, port(m.TLSAddr))

	var err error
	for name, text := range map[string]string{"mosquitto.conf": config, "acl": acl, "passwords": "", "ca.pem": certificate, "key.pem": key} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	for _, name := range users {
		err = errors.Join(err, m.command("bin/mosquitto_passwd", "-b", "passwords", name, name).Run())
	}
	if err != nil {
		return nil, err
	}
	return m, m.Start(ctx)
}

// Start runs a stopped broker again, which then has forgotten its sessions.
func (m *Mosquitto) Start(ctx context.Context) (err error) {
	m.Process, err = rig.StartProcess(ctx, m.command("sbin/mosquitto", "-c", "mosquitto.conf"), rig.Listening(m.TLSAddr))
	return err
}

func (m *Mosquitto) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(m.tools, program), args...)
	cmd.Dir, cmd.Env = m.dir, []string{"LD_LIBRARY_PATH=" + filepath.Join(m.tools, "lib")}
	return cmd
}
