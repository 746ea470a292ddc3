package audit

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// WriteKeys makes a key pair as PEM files, the way OpenSSL does, and overwrites neither.
func WriteKeys(privatePath, publicPath string) error {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return err
	}
	privateDER, privateErr := x509.MarshalPKCS8PrivateKey(private)
	publicDER, publicErr := x509.MarshalPKIXPublicKey(public)
	if err := errors.Join(privateErr, publicErr); err != nil {
		return err
	}
	if err := writeNew(privatePath, 0o600, &pem.Block{Type: "PRIVATE KEY", Bytes: privateDER}); err != nil {
		return err
	}
	if err := writeNew(publicPath, 0o644, &pem.Block{Type: "PUBLIC KEY", Bytes: publicDER}); err != nil {
		return errors.Join(err, os.Remove(privatePath))
	}
	return nil
}

func writeNew(path string, mode os.FileMode, block *pem.Block) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return errors.Join(pem.Encode(file, block), file.Sync(), file.Close())
}

// ReadPrivateKey reads PKCS #8 in PEM.
func ReadPrivateKey(path string) (ed25519.PrivateKey, error) {
	return readKey[ed25519.PrivateKey](path, "private", x509.ParsePKCS8PrivateKey)
}

// ReadPublicKey reads PKIX in PEM.
func ReadPublicKey(path string) (ed25519.PublicKey, error) {
	return readKey[ed25519.PublicKey](path, "public", x509.ParsePKIXPublicKey)
}

func readKey[Key ed25519.PrivateKey | ed25519.PublicKey](path, which string, parse func([]byte) (any, error)) (Key, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(asText(file), 64<<10))
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := parse(block.Bytes)
		if key, ok := parsed.(Key); ok {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s is not an Ed25519 %s key in PEM; daifuku audit keygen makes a pair", path, which)
}

// asText lets a file have been saved with a byte order mark, as PowerShell's > does.
func asText(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }
