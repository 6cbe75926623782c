// Checks notes and proofs from standard input with Go's own transparency-log code.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type item struct {
	Kind, Note, Old, Line string
	Seq                   int64
	Proof                 []tlog.Hash
}

// tlog.ParseTree knows only the Go checksum database's origin, so the three lines are read here.
func open(signed string, keys note.Verifiers) (tlog.Tree, error) {
	opened, err := note.Open([]byte(signed), keys)
	if err != nil {
		return tlog.Tree{}, err
	}
	lines := strings.Split(opened.Text, "\n")
	size, err := strconv.ParseInt(lines[1], 10, 64)
	if err != nil {
		return tlog.Tree{}, err
	}
	root, err := tlog.ParseHash(lines[2])
	return tlog.Tree{N: size, Hash: root}, err
}

func check(it item, keys note.Verifiers) error {
	if it.Kind == "note" {
		_, err := note.Open([]byte(it.Note), keys)
		return err
	}
	tree, err := open(it.Note, keys)
	if err != nil {
		return err
	}
	if it.Kind == "inclusion" {
		return tlog.CheckRecord(it.Proof, tree.N, tree.Hash, it.Seq-1, tlog.RecordHash([]byte(it.Line)))
	}
	old, err := open(it.Old, keys)
	if err != nil {
		return err
	}
	return tlog.CheckTree(it.Proof, tree.N, tree.Hash, old.N, old.Hash)
}

func main() {
	var items []item
	key, err := note.NewVerifier(os.Args[1])
	if err == nil {
		err = json.NewDecoder(os.Stdin).Decode(&items)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	for _, it := range items {
		fmt.Println(check(it, note.VerifierList(key)) == nil)
	}
}
