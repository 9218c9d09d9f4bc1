@echo off
rem Runs the tests in this folder. It needs no administrator.
setlocal
cd /d "%~dp0"
set status=0
for %%t in (*_test.exe) do ".\%%t" %* || set status=1
exit /b %status%
