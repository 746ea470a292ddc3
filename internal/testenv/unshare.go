package testenv

import (
	"fmt"
	"os/exec"
)

// FindUnshare returns its path, if it can give a process mounts of its own without privileges.
func FindUnshare() (string, error) {
	cmd := exec.Command("unshare", "--user", "--map-root-user", "--mount", "true")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("a disk to fill needs Linux's unshare, and user namespaces: %w %s", err, output)
	}
	return cmd.Path, nil
}
