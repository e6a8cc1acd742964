// Package logic owns the nodes that make, route, change, log and fail records
// without reaching anything outside Pinflow.
package logic

// elsePin gets the records that no condition took.
const elsePin = "Else"
