<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.gatun</groupId>
    <artifactId>gatun</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>transport-tcp</artifactId>
  <name>Gatun TCP transport</name>
  <description>TCP, for hosts with no RDMA device</description>

  <dependencies>
    <dependency>
      <groupId>dev.gatun</groupId>
      <artifactId>transport-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.gatun</groupId>
      <artifactId>testkit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
