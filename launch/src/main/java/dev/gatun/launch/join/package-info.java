/** How a rank finds its job's hub under each launcher. */
package dev.gatun.launch.join;
