// Command census takes the census that its argument asks for, and prints it. Both are JSON.
// scripts/benchmarks/profile.py times it, since `skewlab profile --sql` also starts Spark.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"skewlab/generator/census"
)

func main() {
	var request census.Request
	if len(os.Args) != 2 || json.Unmarshal([]byte(os.Args[1]), &request) != nil {
		log.Fatal("give one argument: a census.Request as JSON")
	}
	taken, err := census.Take(context.Background(), request)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(taken)
	}
	if err != nil {
		log.Fatal(err)
	}
}
