/** Starting a job's ranks on this host, and joining a job from inside another service. */
package dev.gatun.launch;
